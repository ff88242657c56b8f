;;; Usage: guile programs.scm WORKLOAD SIZE
(use-modules (srfi srfi-1) (system base compile))

(define (tree depth)
  (if (zero? depth) (cons #f #f) (cons (tree (1- depth)) (tree (1- depth)))))

(define (nodes tree)
  (if (car tree) (+ 1 (nodes (car tree)) (nodes (cdr tree))) 1))

;; Short-lived trees beside a lasting one.
(define (trees size)
  (let ((lasting (tree size)))
    (+ (fold + 0 (map (lambda (depth)
                        (do ((left (ash 1 (- size depth -1)) (1- left))
                             (sum 0 (+ sum (nodes (tree depth)))))
                            ((zero? left) sum)))
                      (iota (quotient size 4) 4 4)))
       (nodes lasting))))

;; Replaces the entries of a table of strings, vectors and lists.
(define (tables size)
  (let ((table (make-hash-table)) (keys (ash 1 size)))
    (do ((i 0 (1+ i))) ((= i (* 12 keys)))
      (let ((key (string-append "key" (number->string (modulo (* i 7919) keys)))))
        (hash-set! table key (vector i (iota (modulo i 12)) (make-string (modulo i 40) #\x)))))
    (hash-fold (lambda (key entry sum)
                 (+ sum (length (vector-ref entry 1)) (string-length (vector-ref entry 2))))
               0 table)))

;; Guile's own optimising compiler, on one of its modules.
(define (compiler module)
  (call-with-input-file (%search-load-path module)
    (lambda (port)
      ((@ (rnrs bytevectors) bytevector-length) (read-and-compile port #:warning-level 0)))))

(let ((workload (cadr (command-line))) (argument (caddr (command-line))))
  (display (case (string->symbol workload)
             ((trees) (trees (string->number argument)))
             ((tables) (tables (string->number argument)))
             ((compiler) (compiler argument))))
  (newline))
