#include "application/http.hpp"

#include <curl/curl.h>

#include <utility>

#include "base/error.hpp"

namespace locktest::application {
namespace {

using List = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

CURL* make_handle() {
  static const CURLcode library = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = library == CURLE_OK ? curl_easy_init() : nullptr;
  if (handle == nullptr) throw EnvironmentError("libcurl did not start");
  return handle;
}

size_t append_body(char* data, size_t /*one*/, size_t size, void* target) {
  auto& body = *static_cast<std::string*>(target);
  body.append(data, size);
  return body.size() > answer_limit_mb << 20 ? 0 : size;
}

int is_aborted(void* aborted, curl_off_t /*total*/, curl_off_t /*got*/, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return *static_cast<const std::atomic<bool>*>(aborted) ? 1 : 0;
}

// When a kept connection closes with no answer, libcurl would send the request again, and so hide a failure or do its
// work twice.
int send_once(void* sent, char* /*server*/, char* /*own*/, int /*server_port*/, int /*own_port*/) {
  return std::exchange(*static_cast<bool*>(sent), true) ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

}  // namespace

HttpClient::HttpClient(const std::atomic<bool>& aborted) : handle_(make_handle(), curl_easy_cleanup) {
  CURL* curl = handle_.get();
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_COOKIEFILE, "");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "locktest");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(to_milliseconds(answer_patience)));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_body);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_aborted);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &aborted);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, send_once);
  curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, 1L);  // an older one may be closing just as it is used
}

Response HttpClient::send(const std::string& origin, const Call& call) {
  CURL* curl = handle_.get();
  List headers(curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const auto& header : call.headers) curl_slist_append(headers.get(), header.c_str());
  if (call.body || !is_one_of(call.method, {"GET", "HEAD", "DELETE"})) {
    if (!call.body) curl_slist_append(headers.get(), "Content-Type:");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(call.body ? call.body->size() : 0));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body ? call.body->data() : "");
  } else {
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
  }
  Response response;
  curl_easy_setopt(curl, CURLOPT_NOBODY, call.method == "HEAD" ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method.c_str());
  curl_easy_setopt(curl, CURLOPT_URL, (origin + call.words[0]).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  bool sent = false;
  curl_easy_setopt(curl, CURLOPT_PREREQDATA, &sent);
  const CURLcode result = curl_easy_perform(curl);
  timed_out_ = result == CURLE_OPERATION_TIMEDOUT;
  if (result == CURLE_WRITE_ERROR) {
    throw EnvironmentError("an answer of the application is past the limit of {} MB", answer_limit_mb);
  }
  long status = 0;
  if (result == CURLE_OK && curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK) {
    response.code = static_cast<unsigned>(status);
  }
  return response;
}

Names HttpClient::cookies() const {
  curl_slist* first = nullptr;
  curl_easy_getinfo(handle_.get(), CURLINFO_COOKIELIST, &first);
  const List list(first, curl_slist_free_all);
  Names cookies;
  for (const curl_slist* each = first; each != nullptr; each = each->next) cookies.emplace_back(each->data);
  return cookies;
}

void HttpClient::set_cookies(const Names& cookies) {
  curl_easy_setopt(handle_.get(), CURLOPT_COOKIELIST, "ALL");
  for (const auto& cookie : cookies) curl_easy_setopt(handle_.get(), CURLOPT_COOKIELIST, cookie.c_str());
}

}  // namespace locktest::application
