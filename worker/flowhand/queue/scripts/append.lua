#!lua flags=allow-oom
-- Add events to conversations' streams: one of KEYS for each ARGV after the first two.
local max_length, keep_seconds = ARGV[1], ARGV[2]
for n, stream in ipairs(KEYS) do
  redis.call('XADD', stream, 'MAXLEN', '~', max_length, '*', 'event', ARGV[n + 2])
  redis.call('EXPIRE', stream, keep_seconds)
end
return 1
