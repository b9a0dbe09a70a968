#!lua flags=allow-oom
-- Ask for a rewrite of the append-only file, or say that a wish is fulfilled. A later wish then stays.
local key, wish, verb = KEYS[1], ARGV[1], ARGV[2]
if verb == 'ask' then
  redis.call('SET', key, wish, 'EX', 30 * 86400)
elseif redis.call('GET', key) == wish then
  redis.call('DEL', key)
end
return 1
