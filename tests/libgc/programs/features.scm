;;; Each line of the output is a feature that leans on the collector, and whether it worked.
(use-modules (ice-9 threads) (ice-9 weak-vector) (srfi srfi-1))

(define (report name worked) (format #t "~a ~a\n" name (if worked "ok" "FAILED")))
(define (churn) (do ((i 0 (1+ i))) ((= i 20000)) (make-vector (modulo i 9) (list i))))
(define kept (map list (iota 100)))

(let ((table (make-weak-key-hash-table)))
  (for-each (lambda (key) (hashq-set! table key (number->string (car key)))) kept)
  (do ((i 0 (1+ i))) ((= i 2000)) (hashq-set! table (list i) i))
  (gc) (churn)
  (report 'weak-table
          (and (< (hash-fold (lambda (key value n) (1+ n)) 0 table) 500)
               (every (lambda (key) (equal? (hashq-ref table key) (number->string (car key)))) kept))))

(let ((slots (make-weak-vector 200 #f)))
  (do ((i 0 (1+ i))) ((= i 200)) (weak-vector-set! slots i (if (< i 100) (list-ref kept i) (list i))))
  (gc) (churn)
  (report 'weak-vector
          (and (equal? kept (map (lambda (i) (weak-vector-ref slots i)) (iota 100)))
               (< (count (lambda (i) (weak-vector-ref slots i)) (iota 100 100)) 50))))

(let ((guardian (make-guardian)))
  (do ((i 0 (1+ i))) ((= i 200)) (guardian (list i (number->string i))))
  (let more ((found 0) (tries 0))
    (let ((object (guardian)))
      (cond ((or (= found 100) (= tries 2000)) (report 'guardian (= found 100)))
            ((not object) (gc) (usleep 1000) (more found (1+ tries)))
            ((equal? (cadr object) (number->string (car object))) (more (1+ found) tries))))))

;; It does not recurse: Guile 3.0.8 has a race when a thread's stack grows, under any collector.
(define (sum-of-symbols)
  (let ((symbols (fold (lambda (i rest) (cons (string->symbol (number->string i)) rest)) '() (iota 300))))
    (churn)
    (fold (lambda (symbol sum) (+ sum (string->number (symbol->string symbol)))) 0 symbols)))

(report 'threads
        (equal? (make-list 4 44850)
                (map join-thread (map (lambda (i) (call-with-new-thread sum-of-symbols)) (iota 4)))))

(let ((again #f) (rounds 0))
  (let ((numbers (map (lambda (i) (if (= i 50) (call/cc (lambda (k) (set! again k) i)) i)) (iota 100))))
    (churn)
    (set! rounds (1+ rounds))
    (if (< rounds 4) (again 50) (report 'continuations (equal? numbers (iota 100))))))

(let ((ran #f))
  (add-hook! after-gc-hook (lambda () (set! ran #t)))
  (gc) (churn)
  (report 'after-gc-hook ran))

(force-output)
(let ((child (primitive-fork)))
  (when (zero? child) (gc) (primitive-_exit (if (= (sum-of-symbols) 44850) 0 1)))
  (report 'fork (zero? (cdr (waitpid child)))))
