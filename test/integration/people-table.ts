/** For MariaDB. Everyone lives in Lyon, nobody has a nickname, and 45 of each 100 have no e-mail address. */
export const peopleTable = (rows = 100): string => `
  CREATE TABLE people (id INT PRIMARY KEY, first VARCHAR(20), last VARCHAR(20), nickname VARCHAR(20),
    email VARCHAR(40), ssn CHAR(9), city VARCHAR(20));
  INSERT INTO people SELECT seq, 'Ada', CONCAT('Lee', seq), NULL,
    IF(seq % 20 < 9, NULL, CONCAT('ada', seq, '@example.org')), 100000000 + seq, 'Lyon' FROM seq_1_to_${rows}`

export const MASK_EMAIL = "function transform(row) { row.email = row.email.replace(/^.*@/, '@'); return row }"
