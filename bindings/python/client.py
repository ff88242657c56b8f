"""A binding in a language that cannot include the headers:  client.py PATH/libbrigade.so

It calls the slow paths in place of the inline calls, and the library calls its scan through a
pointer. ctypes lets go of Python's lock during each call, so any worker can run the callbacks.
"""
import sys
from ctypes import (CDLL, CFUNCTYPE, POINTER, Structure, addressof, byref, c_char, c_char_p, c_int,
                    c_long, c_size_t, c_uint, c_void_p, sizeof)

BRG_ABI = 1
BRG_MOVING, BRG_BARRIER = 1, 2
BRG_SCANNED = 0

Visiting = CFUNCTYPE(None, c_void_p, c_void_p)


class Binding(Structure):
    _fields_ = [("allows", c_uint), ("scan", Visiting), ("trace_loop", c_void_p),
                ("global_roots", Visiting), ("thread_roots", Visiting), ("pinning_roots", Visiting),
                ("before_stop", c_void_p), ("before_trace", c_void_p), ("after_resume", c_void_p),
                ("interrupt", c_void_p), ("out_of_memory", c_void_p), ("call_stack", c_void_p)]


class HeapSpec(Structure):
    _fields_ = [("binding", POINTER(Binding)), ("vm", c_void_p), ("options", c_char_p),
                ("defaults", c_char_p), ("plan", c_void_p), ("pool", c_void_p)]


class Error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 256)]


class Cell(Structure):
    _fields_ = [("next", c_void_p), ("number", c_long), ("payload", c_char * 1000)]


def load(path: str) -> CDLL:
    library = CDLL(path)
    for name, result, parameters in [
        ("brg_heap_create_for_abi", c_void_p, [c_uint, POINTER(HeapSpec), POINTER(Error)]),
        ("brg_heap_destroy", None, [c_void_p]),
        ("brg_attach", c_void_p, [c_void_p, c_void_p, POINTER(Error)]),
        ("brg_alloc_slow", c_void_p, [c_void_p, c_int, c_size_t]),
        ("brg_write_barrier_slow", None, [c_void_p] * 4),
        ("brg_visit_slow", c_void_p, [c_void_p] * 3),
    ]:
        getattr(library, name).restype = result
        getattr(library, name).argtypes = parameters
    return library


def main(library: CDLL) -> None:
    kept, building = c_void_p(), c_void_p()

    def visit(visitor: int, slot: c_void_p) -> None:
        ref = slot.value
        moved = library.brg_visit_slow(visitor, addressof(slot), ref)
        if moved != ref:  # a concurrent trace moves nothing, and must not undo a mutator's store
            slot.value = moved

    def scan(cell: int, visitor: int) -> None:
        visit(visitor, c_void_p.from_address(cell + Cell.next.offset))

    def global_roots(_vm: int, visitor: int) -> None:
        visit(visitor, kept)
        visit(visitor, building)

    # `binding` keeps the callbacks alive, so it must outlive the heap.
    binding = Binding(BRG_MOVING | BRG_BARRIER, Visiting(scan), global_roots=Visiting(global_roots))
    spec, error = HeapSpec(POINTER(Binding)(binding), defaults=b"heap-max=4M"), Error()
    heap = library.brg_heap_create_for_abi(BRG_ABI, byref(spec), byref(error))
    mutator = heap and library.brg_attach(heap, None, byref(error))
    if not mutator:
        sys.exit(error.message.decode())

    def push(root: c_void_p, number: int) -> None:
        address = library.brg_alloc_slow(mutator, BRG_SCANNED, sizeof(Cell))
        if not address:
            raise MemoryError
        cell = Cell.from_address(address)
        cell.next, cell.number, root.value = root.value, number, address

    push(kept, 0)
    for _ in range(100):
        building.value = None
        for number in range(1, 201):
            push(building, number)
        slot = c_void_p.from_address((kept.value or 0) + Cell.next.offset)
        library.brg_write_barrier_slow(mutator, kept, addressof(slot), slot)
        slot.value = building.value

    total, address = 0, kept.value
    while address:
        cell = Cell.from_address(address)
        total, address = total + cell.number, cell.next
    print("sum", total)
    library.brg_heap_destroy(heap)


if __name__ == "__main__":
    main(load(sys.argv[1]))
