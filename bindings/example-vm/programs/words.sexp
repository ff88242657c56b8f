; Counts made-up words in an object, by their symbols, and memoises each word's record in a weak
; map. A record's note refers back to it. Every thousand words the counts start afresh.
(import "common.sexp")

(define notes (weak-map))

(define (record-for counts word)
  (or (get counts word)
      (let ((record (put! counts word (object))))
        (weak-put! notes record (list record (string "first saw " word)))
        record)))

(define (count-page page)
  (let next ((left 1000) (seed (+ page 1)) (counts (object)) (total 0))
    (if (= left 0) (+ total (size counts))
        (let ((record (record-for counts (symbol (string "word-" page "-" (% seed 300)))))
              (seen (put! record 'seen (+ 1 (or (get record 'seen) 0))))
              (note (first (rest (weak-get notes record)))))
          (next (- left 1) (next-random seed) counts (+ total (* seen (string-length note))))))))

(print (sum 0 (scale 500) count-page))
