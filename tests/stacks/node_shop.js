// POST /broken?user=N and /fixed?user=N grant a coupon.
const http = require('http');
const { Sequelize, DataTypes } = require('sequelize');

const database = new Sequelize(process.env.DATABASE_URL, { logging: false, define: { timestamps: false } });
const Coupon = database.define('coupon', { stock: DataTypes.INTEGER });
const Grant = database.define('grant', { holder: DataTypes.INTEGER, created_at: DataTypes.DATE });

async function grant(holder, lock, transaction) {
  const coupon = await Coupon.findByPk(1, { transaction, lock });
  if (coupon.stock === 0) return 409;
  await Grant.create({ holder, created_at: new Date() }, { transaction });
  await coupon.update({ stock: coupon.stock - 1 }, { transaction });
  return 200;
}

http.createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  response.statusCode = await database.transaction(open => grant(searchParams.get('user'), pathname === '/fixed', open));
  response.end();
}).listen(process.env.PORT, '127.0.0.1');
