// A coupon service: POST /broken, /late, /fixed, /fixed-unanswered, /idle or /crash. With an argument, it serves that
// one path and exits. With JOB set, it runs that statement again and again.
#include <mysql.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>

namespace {

using boost::asio::ip::tcp;

int number(const char* variable) { return std::stoi(std::getenv(variable)); }

std::shared_ptr<MYSQL> connect() {
  const std::shared_ptr<MYSQL> database(mysql_init(nullptr), mysql_close);
  static const auto first = database;  // it stays open to the end, as a pool's do
#ifndef MARIADB_PACKAGE_VERSION_ID
  const bool yes = true;
  mysql_options(database.get(), MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &yes);
#endif
  const bool connected =
      mysql_real_connect(database.get(), std::getenv("DB_HOST"), std::getenv("DB_USER"), std::getenv("DB_PASSWORD"),
                         std::getenv("DB_NAME"), static_cast<unsigned>(number("DB_PORT")), nullptr, 0) != nullptr;
  return connected ? database : nullptr;
}

void repeat(const char* sql) {
  for (const auto database = connect(); database; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    mysql_query(database.get(), sql);
  }
}

int issue(const std::string& path) {
  if (path.starts_with("/idle")) return 200;
  if (path.starts_with("/crash")) {
    static_cast<void>(std::fputs("the shop is on fire\n", stderr));
    std::_Exit(9);
  }
  const auto database = connect();
  if (!database) return 500;
  const auto run = [&](const std::string& sql) { return mysql_query(database.get(), sql.c_str()) == 0; };
  const std::string lock = path.find("/fixed") < path.find(' ') ? " FOR UPDATE" : "";
  if (!run("BEGIN") || !run("SELECT stock FROM coupon WHERE id = 1" + lock)) return 500;
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> rows(mysql_store_result(database.get()), mysql_free_result);
  const int stock = std::stoi(mysql_fetch_row(rows.get())[0]);
  if (stock == 0) return run("ROLLBACK") ? 409 : 500;
  const std::string rest = path.starts_with("/late") ? "stock - 1" : std::to_string(stock - 1);
  static std::atomic<int> lots;  // from outside, every fifth looks like chance
  if (path.starts_with("/lots") && ++lots % 5 == 0) run("INSERT INTO issued (coupon) VALUES (0)");
  const bool done = run("INSERT INTO issued (coupon) VALUES (1)") &&
                    run("UPDATE coupon SET stock = " + rest + " WHERE id = 1") && run("COMMIT");
  return done ? 200 : 500;
}

void answer(tcp::socket socket) {
  boost::system::error_code error;
  for (std::string request;
       boost::asio::read_until(socket, boost::asio::dynamic_buffer(request), "\r\n\r\n", error) > 0; request.clear()) {
    const std::string path = request.substr(request.find('/'));
    const int status = issue(path);
    if (path.starts_with("/fixed-unanswered")) break;
    const std::string reply =
        "HTTP/1.1 " + std::to_string(status) + " \r\nSet-Cookie: session=crumbs\r\nContent-Length: 0\r\n\r\n";
    boost::asio::write(socket, boost::asio::buffer(reply), error);
  }
  mysql_thread_end();
}

}  // namespace

int main(int argc, char** argv) try {
  mysql_library_init(0, nullptr, nullptr);
  if (argc > 1) return issue(argv[1]) / 100 - 2;
  if (const char* job = std::getenv("JOB")) std::thread(repeat, job).detach();
  boost::asio::io_context context;
  tcp::acceptor acceptor(context, {boost::asio::ip::address_v4::loopback(), static_cast<uint16_t>(number("PORT"))});
  while (true) std::thread(answer, acceptor.accept()).detach();
} catch (const std::exception&) {
  return 9;
}
