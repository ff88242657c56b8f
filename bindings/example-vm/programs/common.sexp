; What the other programs share.

; The script's first argument scales its work.
(define (scale otherwise)
  (if (arguments) (first (arguments)) otherwise))

(define (for from to body)
  (if (< from to)
      (begin (body from) (for (+ from 1) to body))))

(define (sum from to term)
  (let next ((i from) (total 0))
    (if (< i to) (next (+ i 1) (+ total (term i))) total)))

; The seed after this one, by Lehmer's generator.
(define (next-random seed) (% (* seed 48271) 2147483647))
