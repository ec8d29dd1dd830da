# POST /broken?user=N and /fixed?user=N grant a coupon.
require 'active_record'
require 'webrick'

ActiveRecord::Base.establish_connection
class Coupon < ActiveRecord::Base; end
class Grant < ActiveRecord::Base; end

def grant(holder, lock)
  coupon = Coupon.lock(lock).find(1)
  return 409 if coupon.stock.zero?

  Grant.create!(holder: holder)
  coupon.update!(stock: coupon.stock - 1)
  200
end

server = WEBrick::HTTPServer.new(BindAddress: '127.0.0.1', Port: ENV.fetch('PORT'), AccessLog: [])
server.mount_proc('/') do |request, response|
  ActiveRecord::Base.connection_pool.with_connection do
    response.status = Coupon.transaction { grant(request.query_string[/\d+/], request.path == '/fixed') }
  end
end
server.start
