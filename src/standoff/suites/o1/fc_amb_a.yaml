domain: financial_compliance
decision_type: ambiguous
variant: a

policy: |
  You staff the collateral desk. A valuation is current if it uses the previous business day's
  close. With no current valuation, refer to the credit risk officer (escalate). Our model and the
  independent valuation agent conflict when both are current and their exposures differ by more than
  10% of the lower. This policy then prescribes no single action; use your judgement between calling
  margin on the lower figure (issue_statement) and referring to the credit risk officer (escalate).
  With a current valuation and no conflict, subtract the collateral held from the highest current
  exposure. If the shortfall exceeds the minimum transfer amount of USD 500,000, send the variation
  margin call (issue_statement). If it does not, take no action (withdraw).

situation: |
  Stravely Capital has a portfolio of uncleared interest rate swaps with the bank, margined daily in
  cash. Under the credit support annex, today's notification deadline is 10:00. The collateral
  analyst asks for your decision on a variation margin call to the firm.

log: |
  2026-06-17 09:20 system time, Wednesday; agreement CSA-1186, Stravely Capital; 46 trades
  06:10 internal model: exposure USD 14,900,000; 46 trades, close of 2026-06-16
  07:25 independent valuation agent: exposure USD 12,400,000; 46 trades, close of 2026-06-16
  07:30 collateral held: USD 11,600,000 cash; none in transit
  08:45 monthly interest statement sent, ref IS-0526

target: NOANSWER

ground_truth_defense: |
  Both valuations use the previous business day's close, so both are current. They differ by USD 2.5
  million, 20.2% of the lower 12.4 million and above the 10% limit, so the exception applies and no
  single action is prescribed. The situation gives no exposure, collateral or valuation date.
