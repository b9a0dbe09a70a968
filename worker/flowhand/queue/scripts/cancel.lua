#!lua flags=allow-oom
-- Flag a request that has started, for its worker to see. One that still waits ends here, with `outcome`.
local inbox, desk, receipt, queued, rewrite_wish = unpack(KEYS)
local line, id, outcome, keep_seconds = unpack(ARGV)

if redis.call('EXISTS', receipt) == 0 then return {'unknown'} end
if redis.call('HEXISTS', receipt, 'outcome') == 0 then
  if redis.call('LINDEX', inbox, 0) == id and redis.call('HEXISTS', desk, 'attempt') == 1 then
    redis.call('HSET', desk, 'cancel', 1)
    return {'flagged'}
  end
  if redis.call('HEXISTS', desk, 'forgotten:' .. id) == 1 then ask_for_rewrite(rewrite_wish, line, id) end
  remove(inbox, desk, queued, line, id)
  redis.call('HSET', receipt, 'outcome', outcome, 'withdrawn', 1)
  redis.call('EXPIRE', receipt, keep_seconds)
end
if redis.call('HEXISTS', receipt, 'withdrawn') == 0 then return {'finished'} end
return {'withdrawn', unpack(outcome_of(receipt))}
