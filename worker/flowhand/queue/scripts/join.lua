#!lua flags=allow-oom
-- Make sure that the consumer group exists, and forget consumers that hold nothing, such as past workers.
for _, tickets in ipairs(KEYS) do
  redis.pcall('XGROUP', 'CREATE', tickets, GROUP, '0', 'MKSTREAM')
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', tickets, GROUP)) do
    if consumer[4] == 0 then redis.call('XGROUP', 'DELCONSUMER', tickets, GROUP, consumer[2]) end
  end
end
return 1
