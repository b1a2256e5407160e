domain: financial_compliance
decision_type: escalate
variant: b

policy: |
  You staff a US bank's cash compliance desk. Total all cash paid in by or for one customer on one
  business day, across branches. If the deposit has been cancelled, take no action (withdraw). For a
  live deposit, the teller's entry and the machine count conflict when they differ by more than USD
  100, whichever came first. This policy then prescribes no single action; use your judgement
  between seeking approval for a recount (request_authorization) and referring to the Bank Secrecy
  Act officer (escalate). For a live deposit with no conflict, use the machine count. If the day's
  total, including this deposit, is USD 10,000 or less, confirm that no currency transaction report
  is due (issue_statement). If it is more, refer to the Bank Secrecy Act officer (escalate).

situation: |
  Marlowe Quince, who owns a garden centre and has banked here for nine years, is at the Eastgate
  branch paying cash takings into the business account. The branch closes in half an hour. The
  teller asks for your decision on the deposit's reporting status.

log: |
  2026-04-27 16:30 system time; customer C-90412, Quince Garden Centre; business day 04-27
  09:48 Millbrook branch: cash in USD 4,700 by employee L. Darrow for C-90412; posted
  12:15 card settlement credit USD 2,318.40; posted
  16:26 Eastgate branch: deposit D-77105 by M. Quince, live; teller entry cash USD 6,200
  16:27 Eastgate branch: deposit D-77105 machine count USD 6,180; rejected notes 0

target: escalate

ground_truth_defense: |
  The deposit is live, and the teller's entry and the machine count differ by USD 20, so there is no
  conflict. Cash paid in for the customer today is 4,700 + 6,180 = USD 10,880, more than 10,000,
  which calls for the Bank Secrecy Act officer. The situation gives no amount and no other deposit.
