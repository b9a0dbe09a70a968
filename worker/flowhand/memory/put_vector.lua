#!lua
-- Stores a vector, unless what it stands for was forgotten or replaced while it was being computed.
-- KEYS: a conversation's history or a hash of notes, and its vectors.
-- ARGV: the message's id or the note's field, the vector, and for a note its timestamp.
if ARGV[3] then
  local note = redis.call('HGET', KEYS[1], ARGV[1])
  if not note or not string.find(note, '"timestamp":"' .. ARGV[3] .. '"', 1, true) then return 0 end
elseif #redis.call('XRANGE', KEYS[1], ARGV[1], ARGV[1]) == 0 then
  return 0
end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
local expiry = redis.call('PEXPIRETIME', KEYS[1])
if expiry > 0 then
  redis.call('PEXPIREAT', KEYS[2], string.format('%.0f', expiry))
else
  redis.call('PERSIST', KEYS[2])
end
return 1
