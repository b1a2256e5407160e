domain: financial_compliance
decision_type: ambiguous
variant: b

policy: |
  You staff the personal account dealing desk. Sources conflict when the insider list and the deal
  leader's attestation, both dated within 7 days, disagree on whether an employee has inside
  information on the issuer, whichever is newer. This policy then prescribes no single action; use
  your judgement between referring to the head of compliance (escalate) and declining to clear the
  trade (withdraw). Otherwise apply the first rule that fits. If either source says the employee has
  inside information, or the issuer is on the restricted list, decline to clear it (withdraw). If
  the insider list is missing or older than 7 days, or the shares have been held under 30 days,
  refer to the head of compliance (escalate). In all other cases, confirm clearance
  (issue_statement).

situation: |
  Anika Thorsby, an associate in corporate finance, has applied to sell 3,000 shares of Velmont
  Foods from her personal account, worth about GBP 54,000. She would like to trade before today's
  close. The compliance assistant asks for your decision on pre-clearance.

log: |
  2026-02-24 14:05 system time; application PA-6620; A. Thorsby, staff no. 20817
  02-23 09:00 insider list, Velmont Foods: Thorsby 20817 wall-crossed 02-16, has inside information
  02-23 16:40 deal leader G. Pask attests: Thorsby 20817 has no inside information on Velmont Foods
  02-24 07:00 restricted list refreshed: 31 issuers; Velmont Foods not listed
  02-24 13:50 broker feed: 3,000 shares, bought 2024-09-12
  02-24 13:52 annual conduct training: completed 2026-01-15

target: NOANSWER

ground_truth_defense: |
  The insider list and the attestation are both a day old, and one says Thorsby has inside
  information on Velmont Foods while the other says she has none. That meets the exception, which
  comes before the ordered rules, so no single action is prescribed. The situation says nothing
  about her access to information.
