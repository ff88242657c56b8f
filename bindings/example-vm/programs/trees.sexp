; Builds and walks many short-lived binary trees beside a lasting one.
(import "common.sexp")

(define (tree depth)
  (if (= depth 0) (cons nil nil) (cons (tree (- depth 1)) (tree (- depth 1)))))

(define (nodes tree)
  (if (first tree) (+ 1 (+ (nodes (first tree)) (nodes (rest tree)))) 1))

(define depth (scale 18))
(define lasting (tree depth))
(print (sum 0 64 (lambda (round) (nodes (tree (- depth (+ 1 (% round 4))))))) (nodes lasting))
