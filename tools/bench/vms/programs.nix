# Usage: nix-instantiate --eval programs.nix --argstr workload WORKLOAD --argstr size SIZE -A result
{ workload, size }:
with builtins;
let
  power = n: if n == 0 then 1 else 2 * power (n - 1);
  sum = foldl' add 0;

  tree = depth:
    if depth == 0 then { } else { left = tree (depth - 1); right = tree (depth - 1); };
  nodes = t: if t ? left then 1 + nodes t.left + nodes t.right else 1;

  workloads = {
    # Short-lived trees beside a lasting one.
    trees = size:
      let lasting = tree size;
      in nodes lasting + sum (genList (_: nodes (tree (size - 6))) 256) + nodes lasting;

    # Layers of overrides on a set, as in a package collection.
    tables = size:
      let
        base = listToAttrs (genList (i: {
          name = "key${toString i}";
          value = { version = i; inputs = [ ]; };
        }) (power size));
        override = set: layer:
          let next = mapAttrs (name: old: old // {
            version = old.version + layer;
            inputs = genList (i: "${name}-${toString i}") (bitAnd old.version 7);
          }) set;
          in deepSeq next next;
        final = foldl' override base (genList (i: i) 24);
      in sum (map (entry: entry.version + length entry.inputs) (attrValues final));
  };
in
{ result = workloads.${workload} (fromJSON size); }
