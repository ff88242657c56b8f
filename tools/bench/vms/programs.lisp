;;; Usage: ecl --norc --shell programs.lisp WORKLOAD SIZE

(defun tree (depth)
  (if (zerop depth) (list 1) (let ((half (tree (1- depth)))) (cons half (copy-tree half)))))

(defun nodes (tree)
  (if (consp (car tree)) (+ 1 (nodes (car tree)) (nodes (cdr tree))) 1))

;; Copies and rewrites short-lived trees beside a lasting one.
(defun trees (size)
  (let ((lasting (tree size)) (kept nil))
    (loop for depth from 8 to size by 4
          do (loop with model = (tree depth)
                   repeat (ash 4 (- size depth))
                   do (setf kept (copy-tree model))))
    (+ (nodes lasting) (nodes kept))))

;; Replaces the entries of a table of strings, big numbers and lists.
(defun tables (size)
  (let ((table (make-hash-table :test 'equal)) (keys (ash 1 size)))
    (dotimes (i (* 6 keys))
      (setf (gethash (princ-to-string (mod (* i 7919) keys)) table)
            (vector (expt (+ i 3) 9) (make-list (mod i 24)) (make-string (mod i 40)))))
    (loop for entry being the hash-values of table
          sum (+ (integer-length (aref entry 0)) (length (aref entry 1)) (length (aref entry 2))))))

(destructuring-bind (workload size) (last (ext:command-args) 2)
  (format t "~a~%" (funcall (intern (string-upcase workload)) (parse-integer size))))
