import http from 'k6/http';

export default function () {
  http.post(`http://127.0.0.1:${__ENV.PORT}/idle?user=${__ITER}`);
}
