; Forks and joins a great many tiny tasks, of which only a few exist at any time.
(import "common.sexp")

(define (count-tasks tasks)
  (if (= tasks 0) 0
      (let ((half (/ tasks 2))
            (child (fork (count-tasks half))))
        (+ (+ (count-tasks (- (- tasks 1) half)) 1) (join child)))))

(print (count-tasks (scale 10000000)))
