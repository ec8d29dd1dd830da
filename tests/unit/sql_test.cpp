#include "base/random.hpp"
#include "sql/equalities.hpp"
#include "sql/guard.hpp"
#include "sql/schema.hpp"
#include "sql/script.hpp"
#include "sql/usage.hpp"
#include "support/check.hpp"

namespace locktest::test {
namespace {

Statement parse(const std::string& sql, SqlRole role = SqlRole::step) {
  return parse_statement(sql, {"test.yaml", 7}, role);
}

std::string filled(const std::string& sql, const Value& value = Value::of(9)) {
  std::string rendered;
  parse(sql).render(rendered, [&](size_t) -> const Value& { return value; });
  return rendered;
}

std::string guard(const std::string& sql, SqlRole role = SqlRole::setup) {
  return refusal([&] {
    check_qualifiers(parse(sql, role), {"shop", "mysql", "performance_schema", "information_schema"});
  });
}

TEST_CASE("a value that is only stored is told from one that is looked at") {
  const Schema schema{.tables = {{.name = "t", .columns = {"a", "B"}}}};
  const auto usage = [&](const std::string& sql) {
    const Usage found = usage_of(parse(sql), schema);
    Names parts;
    for (const auto& [name, column] : found.stored) parts.push_back(fmt::format("{}>{}", name, column));
    for (const auto& name : found.weighed) parts.push_back(name + "?");
    std::copy_if(found.read.begin(), found.read.end(), std::back_inserter(parts), [](const std::string& word) {
      return is_one_of(word, {"a", "b"});
    });
    return join(parts, " ");
  };
  CHECK(usage("INSERT INTO t (b, `a`) VALUES (CONCAT('x', :x), :y), (:z, 1)") == "x>b y>a z>b");
  CHECK(usage("INSERT INTO t VALUES (:x, :y) ON DUPLICATE KEY UPDATE a = :z") == "x>a y>b z? a");
  CHECK(usage("INSERT INTO t (a) SELECT :x") == "x? a");
  CHECK(usage("INSERT INTO t SET a = :x ON DUPLICATE KEY UPDATE b = VALUES(a)") == "x? a b");
  CHECK(usage("UPDATE t SET a = IF(b = 1, :x, 2), t.b = :y WHERE c = :z") == "x>a y>b z? b");
  CHECK(usage("SELECT COUNT(*) * :x FROM t") == "x?");
  CHECK(usage("SELECT t.* FROM t") == "a b");
}

TEST_CASE("the equalities of a statement are those of its conditions") {
  const auto equalities = [](const std::string& sql) {
    Names parts;
    for (const auto& [column, other, literals] : equalities_in(sql)) {
      parts.push_back(
          fmt::format("{}.{}={}.{}{}", column.table, column.name, other.table, other.name, join(literals, "|")));
    }
    return join(parts, " ");
  };
  CHECK(equalities("UPDATE t SET a = 1 WHERE `t`.`B` = '2' AND c IN (3, 4) AND d > 5 LIMIT 6") == "t.b=.2 .c=.3|4");
  CHECK(equalities("SELECT 1 FROM t JOIN u AS a ON a.id = t.u JOIN v USING (w) WHERE (x = CONCAT('k', 7))") ==
        "u.id=t.u .w=.w .x=.k|7");
  CHECK(equalities("INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 2").empty());
}

TEST_CASE("names are filled in, and only names") {
  CHECK(filled("SELECT :a, :{b}, -:a LIMIT:c;;") == "SELECT 9, 9, -9 LIMIT 9");
  for (const std::string sql : {"SELECT '12:30', \":a\", `:a`", "SELECT @x := 1", "SELECT /*+ BKA(:a) */ 1 -- :a",
                                "SELECT 'it''s :a', 'it\\'s :a' # :a", "SELECT /*!50000 :a */ 1"}) {
    CHECK(filled(sql) == sql);
  }
  CHECK(filled("SELECT 'C:\\', :a") == "SELECT 'C:\\', 9");
  CHECK(parse("CREATE PROCEDURE p() again:LOOP LEAVE again; END LOOP", SqlRole::setup).placeholders.empty());
}

TEST_CASE("a value becomes a literal of its own type") {
  CHECK(Value{}.literal() == "NULL");
  CHECK(Value::guess("007").literal() == "'007'");
  CHECK(Value::guess("-0.50").literal() == "-0.50");
  CHECK(Value{Value::Type::approximate, "0.1"}.literal() == "0.1e0");
  CHECK(Value::of_text("it's").literal() == "'it''s'");
  CHECK(Value::of_text("a\\").literal() == "_utf8mb4 X'615C'");
  CHECK(Value{Value::Type::bytes, "\xff"}.literal() == "_binary X'FF'");
}

TEST_CASE("property: a name is found just where it was put outside quotes and comments") {
  const Names hiding{"'a:b'",     "'it''s :x'", "'\\':x'", "\":x\"",  "`:x`", "/* :x ' */",
                     "-- :x '\n", "# :x \"\n",  "@v := 1", "'12:30'", "한글", "1--1"};
  Random random(1, Stream::variables, 0);
  for (int round = 0; round < 3000; ++round) {
    std::string sql = "SELECT";
    std::string expected = sql;
    for (uint64_t parts = random.next() % 12; parts > 0; --parts) {
      const bool is_name = random.fraction() < 0.3;
      const std::string& other = hiding[random.next() % hiding.size()];
      sql += " " + (is_name ? ":x" : other);
      expected += " " + (is_name ? "9" : other);
    }
    REQUIRE(filled(sql) == expected);
  }
}

TEST_CASE("property: any text stays one token in SQL, with or without backslash escapes") {
  const std::string letters("'\"\\`:;-/*# \n\0x", 14);
  Random random(2, Stream::variables, 0);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (uint64_t length = random.next() % 10; length > 0; --length) text += letters[random.next() % letters.size()];
    const std::string sql = filled("SELECT :a FROM t", Value::of_text(text));
    for (const bool escapes : {true, false}) {
      const Tokens tokens(sql, escapes);
      REQUIRE(tokens[tokens.size() - 3].kind == Token::Kind::string);
      REQUIRE(tokens.size() == (has(sql, "_utf8mb4") ? 6 : 4));
    }
  }
}

TEST_CASE("statements that reach the whole server are refused by line") {
  for (const char* sql :
       {"USE shop",
        "/*!40000 USE shop */",
        "drop database shop",
        "CREATE OR REPLACE SCHEMA x",
        "ALTER DATABASE CHARACTER SET latin1",
        "SET GLOBAL max_connections = 1",
        "SET @a = 1, @@global.max_connections = 1",
        "SET @a = 1, GLOBAL max_connections = 1",
        "SET PERSIST x = 1",
        "CREATE USER u",
        "GRANT ALL ON *.* TO u",
        "KILL 1",
        "SHUTDOWN",
        "FLUSH TABLES",
        "SET DEFAULT ROLE NONE TO app",
        "SET PASSWORD = 'x'",
        "SET STATEMENT a = 1 FOR KILL 1",
        "LOCK INSTANCE FOR BACKUP",
        "SELECT 1 INTO OUTFILE :f",
        "CREATE TABLE t (n INT) DATA DIRECTORY = '/x'",
        "CREATE FUNCTION f RETURNS INT SONAME 'x'",
        "CREATE PROCEDURE p() COMMENT 'x' NO SQL RESET MASTER",
        "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO STOP REPLICA",
        "CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR SQLSTATE '23000', NOT FOUND PURGE BINARY LOGS TO 'x'; END",
        "CREATE PROCEDURE p() a: BEGIN IF CASE WHEN 1 THEN 2 END THEN DO 1; ELSE KILL 1; END IF; END a",
        "SELECT 1 INTO OUTFILE '/tmp/x'",
        "LOAD DATA INFILE 'x' INTO TABLE t",
        "CREATE PROCEDURE p() BEGIN SET GLOBAL x = 1; END",
        "CREATE PROCEDURE p() DROP DATABASE shop",
        "SELECT 1; USE shop",
        "RENAME USER a TO b"}) {
    CAPTURE(sql);
    check_has(guard(sql), "test.yaml:7");
  }
}

TEST_CASE("a name in another database is refused, but not a table or alias of the same name") {
  for (const char* sql :
       {"UPDATE shop.stock SET n = 1", "UPDATE `Shop` /* */ . stock SET n = 1", "DELETE FROM \"shop\".stock",
        "UPDATE shop, shop.stock SET n = 1", "SELECT shop.f(1) FROM shop", "SELECT shop.stock.n FROM shop",
        "UPDATE shop JOIN t ON shop.id = t.id, shop.stock s SET s.n = 1", "INSERT INTO shop SELECT * FROM shop.stock",
        "DROP TABLE IF EXISTS shop, shop.stock", "RENAME TABLE shop TO shop.t", "CREATE INDEX shop ON shop.stock (n)",
        ("/*!50003 CREATE TRIGGER x AFTER INSERT ON shop FOR EACH ROW IF NEW.a THEN "
         "UPDATE shop.stock SET n = 1; END IF */"),
        "/*!50003 CREATE TRIGGER x AFTER INSERT ON shop FOR EACH ROW IF NEW.a THEN DELETE FROM shop.t; END IF */",
        "CALL shop.p()", "ALTER TABLE t ALTER n SET DEFAULT 1, ADD shop INT, RENAME AS shop.t2",
        "UPDATE performance_schema.setup_consumers SET enabled = 'NO'", "SELECT * FROM mysql.user",
        "SELECT (SELECT n FROM shop.stock) FROM shop"}) {
    CAPTURE(sql);
    check_has(guard(sql), "another database");
  }
  for (const char* sql :
       {"SELECT shop.id FROM shop WHERE shop.id = 1", "UPDATE store shop JOIN t ON shop.id = t.id SET shop.n = 1",
        "SELECT 'shop.stock', 1.5", "SELECT COUNT(*) FROM information_schema.tables", "SELECT @@global.max_connections",
        "ALTER TABLE t DROP role", "CREATE TABLE user (role INT, global INT)"}) {
    CAPTURE(sql);
    CHECK(guard(sql) == "accepted");
  }
}

TEST_CASE("SQL that would bypass the engine is told which scope to use") {
  check_has(guard("SELECT get_lock ('a', 1)", SqlRole::step), "'named-lock' scope");
  for (const char* sql :
       {"BEGIN", "start transaction", "COMMIT", "ROLLBACK", "SET autocommit=0", "SET @@session.autocommit = 1"}) {
    check_has(guard(sql, SqlRole::step), "'transaction' scope");
  }
  check_has(guard("TRUNCATE t", SqlRole::check), "may read but not write");
  for (const char* sql : {"SAVEPOINT a", "ROLLBACK TO SAVEPOINT a", "RELEASE SAVEPOINT a", "SELECT 'COMMIT'"}) {
    CHECK(guard(sql, SqlRole::step) == "accepted");
  }
}

TEST_CASE("a statement's effect and columns are told from its text") {
  using Effect = Statement::Effect;
  CHECK(parse("SELECT REPLACE(a, 'x', 'y') FROM t").effect == Effect::plain_read);
  CHECK(parse("SELECT a FROM t FOR UPDATE").effect == Effect::locking_read);
  CHECK(parse("SELECT a FROM t LOCK IN SHARE MODE").effect == Effect::locking_read);
  CHECK(parse("WITH c AS (SELECT 1) UPDATE t, c SET a = 1").effect == Effect::write);
  CHECK(parse("SELECT t.a, COUNT(*) n, (SELECT b FROM u) AS `c` FROM t").columns == Names{"a", "n", "c"});
  CHECK(parse("SELECT t.* FROM t").has_more_columns);
  CHECK(parse("UPDATE t SET at = NOW()").reads_clock);
  CHECK(parse("TABLE t").table == "t");
  CHECK(parse("EXECUTE IMMEDIATE 'USE shop'").is_dynamic);
  CHECK(classified("set autocommit=1").effect == Effect::commit);
  CHECK(classified("SELECT 1; DELETE FROM t").effect == Effect::unknown);
  CHECK(shape_of("SELECT /* u1 */ a FROM t WHERE b IN (1, 2.5) AND c='x'") == "SELECT a FROM t WHERE b IN (?) AND c=?");
}

TEST_CASE("a footprint follows foreign keys, triggers and views") {
  const Schema schema{.tables = {{.name = "post", .columns = {"id", "slug"}, .keys = {{"PRIMARY", {"id"}, true}}},
                                 {.name = "vote", .references = {{.parent = 0, .cascades = true}}, .counter = "id"},
                                 {.name = "audit"}},
                      .code = {{"log", "vote", classified_body("BEGIN INSERT INTO audit VALUES (1); END")},
                               {"posts", "", classified_body("SELECT * FROM post")}}};
  const Footprint insert = footprint_of(parse("INSERT INTO vote VALUES (1)"), schema);
  CHECK(insert.locks == TableSet{0, 1, 2});
  CHECK(insert.writes == TableSet{1, 2});
  CHECK(insert.numbers == TableSet{1, 2});
  CHECK(footprint_of(parse("DELETE FROM post"), schema).writes == TableSet{0, 1, 2});
  CHECK(footprint_of(parse("SELECT * FROM posts"), schema).reads == TableSet{0});
  CHECK(footprint_of(parse("LOCK TABLES post WRITE"), schema).everything);
  CHECK(missing_index(parse("SELECT 1 FROM post WHERE slug = 'a' FOR UPDATE"), schema) == Names{"slug"});
  CHECK(missing_index(parse("UPDATE post SET slug = 'a' WHERE id = 1 AND slug = 'b'"), schema).empty());
}

TEST_CASE("scripts of the mysql client and of migration tools are split into their statements") {
  const auto texts = [](const std::string& script) {
    Names found;
    for (const auto& statement : parse_sql_file(script, "a.sql")) found.push_back(statement.text);
    return found;
  };
  const std::string trigger =
      "CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW BEGIN DECLARE x INT; IF IF(1, 2, 3) THEN SET NEW.n = CASE "
      "WHEN 1 THEN 2 END; END IF; l: REPEAT SET x = 1, @y := 2; UNTIL x END REPEAT l; END";
  CHECK(texts(trigger + ";\nDO 1;") == Names{trigger, "DO 1"});
  CHECK(texts("DELIMITER $$ -- why\nDO 1; " + trigger + "; DO 2$$") == Names{"DO 1", trigger, "DO 2"});
  CHECK(texts("CREATE DATABASE shop COLLATE utf8mb4_bin; SELECT shop.n FROM `shop`.shop") ==
        Names{"ALTER DATABASE COLLATE utf8mb4_bin", "SELECT shop.n FROM shop"});
  CHECK(translated("COLLATE=utf8mb4_uca1400_ai_ci", false) == "COLLATE=utf8mb4_0900_ai_ci");
}

TEST_CASE("a script is split as the mysql client would, without what ties it to its server") {
  const auto statements = parse_sql_file(
      "/*M!999999\\- enable the sandbox mode */\n-- a comment; with a semicolon\nSET @@GLOBAL.GTID_PURGED=/*!80000 "
      "'+'*/ 'x:1';\n"
      "CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop`;\nUSE `shop`;\nINSERT INTO t VALUES ('a;b\\';');\nDELIMITER $$\n"
      "CREATE DEFINER=`app`@`%` TRIGGER x BEFORE INSERT ON t FOR EACH ROW BEGIN SET NEW.a = 1; END$$\nDELIMITER "
      ";\nDROP TABLE t",
      "dump.sql");
  REQUIRE(statements.size() == 3);
  CHECK(statements[0].text == "INSERT INTO t VALUES ('a;b\\';')");
  CHECK(statements[1].text == "CREATE  TRIGGER x BEFORE INSERT ON t FOR EACH ROW BEGIN SET NEW.a = 1; END");
  CHECK(statements[2].where.text() == "dump.sql:10");
  check_has(refusal([] { parse_sql_file("DO 1;\n\nSET GLOBAL x = 1;", "dump.sql"); }), "dump.sql:3");
}

}  // namespace
}  // namespace locktest::test
