# The read goes through a view and the write through a trigger, so neither names the table they race on.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE course (id INT PRIMARY KEY, seats TINYINT UNSIGNED NOT NULL, taken INT NOT NULL, free INT AS (seats - LEAST(taken, seats)) VIRTUAL)
  - CREATE TABLE enrolment (student INT PRIMARY KEY, course_id INT NOT NULL)
  - CREATE TRIGGER counted AFTER INSERT ON enrolment FOR EACH ROW UPDATE course SET taken = taken + 1 WHERE id = NEW.course_id
  - CREATE VIEW open_course AS SELECT id FROM course WHERE free > 0
  - INSERT INTO course (id, seats, taken) VALUES (1, 1, 0)
strategies:
  broken:
    - sql: SELECT id FROM open_course WHERE id = 1
      if-none: full
    - INSERT INTO enrolment VALUES (:user, 1)
  right:
    - transaction:
        - sql: SELECT id FROM open_course WHERE id = 1 FOR UPDATE
          if-none: full
        - INSERT INTO enrolment VALUES (:user, 1)
invariants:
  - {name: not overbooked, no-rows: SELECT id FROM course WHERE taken > seats}
