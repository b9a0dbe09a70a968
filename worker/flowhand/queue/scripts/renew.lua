#!lua flags=allow-oom
-- Extend a worker's claims. KEYS: a lane and a desk each. ARGV: the worker, then a ticket and a claim each.
local worker = ARGV[1]
local standings = {}
for n = 1, #KEYS / 2 do
  local tickets, ticket, claim = KEYS[2 * n - 1], ARGV[2 * n], ARGV[2 * n + 1]
  local state = redis.call('HMGET', KEYS[2 * n], 'claim', 'cancel')
  if state[1] == claim and holds(tickets, ticket, worker) then
    redis.call('XCLAIM', tickets, GROUP, worker, 0, ticket, 'JUSTID')
    standings[n] = state[2] and 'cancelled' or 'held'
  else
    standings[n] = 'lost'
  end
end
return standings
