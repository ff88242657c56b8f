;;; Each line of the output is a feature that leans on the collector, and whether it worked.
(defun report (name worked) (format t "~a ~a~%" name (if worked "ok" "FAILED")))
(defun churn () (dotimes (i 20000) (make-array (mod i 9) :initial-element (list i))))
(defvar *kept* (loop for i below 100 collect (vector i)))

(let ((table (make-hash-table :test 'eq :weakness :key)))
  (dolist (key *kept*) (setf (gethash key table) (aref key 0)))
  (dotimes (i 2000) (setf (gethash (vector i) table) i))
  (si:gc t) (churn)
  ;; Not gethash: in ECL 24, on any collector, it misses live keys once others have died.
  (let ((left '()))
    (maphash (lambda (key value) (when (and key (eql value (aref key 0))) (push key left))) table)
    (report "weak-table" (and (< (length left) 500) (subsetp *kept* left)))))

(let ((live (mapcar #'ext:make-weak-pointer *kept*))
      (dead (loop for i below 100 collect (ext:make-weak-pointer (vector i)))))
  (si:gc t) (churn)
  (report "weak-pointer" (and (equal *kept* (mapcar #'ext:weak-pointer-value live))
                              (< (count-if #'ext:weak-pointer-value dead) 50))))

(let ((finalized 0))
  (dotimes (i 200) (ext:set-finalizer (vector "intact") (lambda (object) (when (equal (aref object 0) "intact") (incf finalized)))))
  (dotimes (i 3) (si:gc t) (churn))
  (report "finalizers" (> finalized 100)))

(defun digits () (let ((product 1)) (loop for i from 1 to 1000 do (setf product (* product i))) (churn) (length (princ-to-string product))))

(report "threads" (equal '(2568 2568 2568 2568)
                         (mapcar #'mp:process-join (loop repeat 4 collect (mp:process-run-function "worker" #'digits)))))
