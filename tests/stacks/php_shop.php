<?php
// POST /broken?user=N and /fixed?user=N grant a coupon.
$database = new PDO(
    sprintf('mysql:host=%s;port=%s;dbname=%s', getenv('DB_HOST'), getenv('DB_PORT'), getenv('DB_NAME')),
    getenv('DB_USER'),
    getenv('DB_PASSWORD'),
    [PDO::ATTR_EMULATE_PREPARES => getenv('PREPARE') === 'client'],
);
$lock = str_starts_with($_SERVER['REQUEST_URI'], '/fixed') ? ' FOR UPDATE' : '';
$database->beginTransaction();
$stock = $database->query("SELECT stock FROM coupons WHERE id = 1$lock")->fetchColumn();
if ($stock > 0) {
    $database->prepare('INSERT INTO grants (holder, created_at) VALUES (?, NOW(6))')->execute([$_GET['user']]);
    $database->prepare('UPDATE coupons SET stock = ? WHERE id = 1')->execute([$stock - 1]);
}
$database->commit();
http_response_code($stock > 0 ? 200 : 409);
