#!lua
-- Move items from the public list to a stream. There each has an id, so that to admit it twice does no harm.
local list, intake = unpack(KEYS)
for _ = 1, ARGV[1] do
  local item = redis.call('LPOP', list)
  if not item then break end
  redis.call('XADD', intake, '*', 'request', item)
end
return 1
