#!lua flags=allow-oom
-- Let another worker have a ticket at once. Dropping the claim is what makes this no crash.
local tickets, desk = unpack(KEYS)
local ticket, worker, claim, line = unpack(ARGV)

if not holds(tickets, ticket, worker) then return false end
local state = redis.call('HMGET', desk, 'ticket', 'claim')
retire(tickets, ticket)
if state[1] == ticket then issue(tickets, desk, line) end
if state[2] == claim then redis.call('HDEL', desk, 'claim', 'begun') end
return 1
