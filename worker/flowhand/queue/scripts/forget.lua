#!lua flags=allow-oom
-- Mark those of a line's requests that had arrived by `until_ms`. They are answered, and then leave nothing.
local desk, until_ms = KEYS[1], tonumber(ARGV[1])
for _, field in ipairs(redis.call('HKEYS', desk)) do
  local id = field:match('^since:(.*)')
  if id and tonumber(redis.call('HGET', desk, field)) <= until_ms then
    redis.call('HSET', desk, 'forgotten:' .. id, 1)
  end
end
return 1
