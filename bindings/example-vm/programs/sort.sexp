; Sorts a list of random numbers by a merge sort whose halves are tasks.
(import "common.sexp")

(define (reverse-onto list tail)
  (if list (reverse-onto (rest list) (cons (first list) tail)) tail))

(define (merge a b)
  (let next ((a a) (b b) (merged nil))
    (if (not (and a b)) (reverse-onto merged (or a b))
        (< (first b) (first a)) (next a (rest b) (cons (first b) merged))
        (next (rest a) b (cons (first a) merged)))))

(define (sort numbers from to)
  (let ((middle (/ (+ from to) 2)))
    (if (= middle from) (list (vector-get numbers from))
        (let ((left (fork (sort numbers from middle)))
              (right (sort numbers middle to)))
          (merge (join left) right)))))

(define count (scale 200000))
(define numbers (make-vector count))
(let fill ((i 0) (seed 1))
  (if (< i count) (fill (+ i 1) (vector-set! numbers i (next-random seed)))))

(let check ((list (sort numbers 0 count)) (last 0) (digest 0))
  (if (not list) (print digest)
      (< (first list) last) (error "out of order at " (first list))
      (check (rest list) (first list) (% (+ (* digest 31) (first list)) 1000000007))))
