# SKIP LOCKED claims a job only inside a transaction; who gets which job is no finding.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE job (id INT AUTO_INCREMENT PRIMARY KEY, state ENUM('new','taken') NOT NULL DEFAULT 'new', worker INT NULL)
  - INSERT INTO job () VALUES (), (), ()
strategies:
  broken:
    - sql: SELECT id AS job FROM job WHERE state = 'new' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
      if-none: idle
    - UPDATE job SET state = 'taken', worker = :user WHERE id = :job
  right:
    - transaction:
        - sql: SELECT id AS job FROM job WHERE state = 'new' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
          if-none: idle
        - UPDATE job SET state = 'taken', worker = :user WHERE id = :job
