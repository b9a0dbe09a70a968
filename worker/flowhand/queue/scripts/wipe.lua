#!lua flags=allow-oom
-- Remove the entries ARGV from a stream by writing it anew. XDEL only flags an entry: its bytes stay beside
-- its neighbours', in memory and in every file that Redis writes.
local stream = KEYS[1]
local doomed = {}
for _, id in ipairs(ARGV) do doomed[id] = true end
local entries, lifetime = redis.call('XRANGE', stream, '-', '+'), redis.call('PTTL', stream)
redis.call('DEL', stream)
for _, entry in ipairs(entries) do
  if not doomed[entry[1]] then redis.call('XADD', stream, entry[1], unpack(entry[2])) end
end
if lifetime > 0 then redis.call('PEXPIRE', stream, lifetime) end
return 1
