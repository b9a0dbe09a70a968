#!lua
-- Stores one note, unless it would be one too many.
-- KEYS: the notes, their vectors, the user's log of changes.
-- ARGV: the field, the note, the most notes allowed, the log's lifetime, then the arguments of its XADD.
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 and redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[3]) then
  return 0
end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('HDEL', KEYS[2], ARGV[1])
redis.call('XADD', KEYS[3], unpack(ARGV, 5))
redis.call('EXPIRE', KEYS[3], ARGV[4])
return 1
