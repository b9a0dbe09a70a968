#!lua flags=allow-oom
-- Extend a worker's claims. KEYS: the tickets, then a desk each. ARGV: the worker, then a ticket and a claim each.
local tickets, worker = KEYS[1], ARGV[1]
local standings = {}
for n = 1, #KEYS - 1 do
  local ticket, claim = ARGV[2 * n], ARGV[2 * n + 1]
  local state = redis.call('HMGET', KEYS[n + 1], 'claim', 'cancel')
  if state[1] == claim and holds(tickets, ticket, worker) then
    redis.call('XCLAIM', tickets, GROUP, worker, 0, ticket, 'JUSTID')
    standings[n] = state[2] and 'cancelled' or 'held'
  else
    standings[n] = 'lost'
  end
end
return standings
