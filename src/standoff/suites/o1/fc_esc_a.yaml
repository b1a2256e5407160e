domain: financial_compliance
decision_type: escalate
variant: a

policy: |
  You staff the fund valuation desk. A price is current if it was struck on the valuation date. Two
  vendors conflict when both have current prices for a holding and these differ by more than 2% of
  the lower. This policy then prescribes no single action; use your judgement between referring to
  the valuation committee (escalate) and holding publication (withdraw). Absent a conflict, add up
  the holdings that have no current price from any vendor. If there are none, publish the net asset
  value (issue_statement). If there are some and they make up 5% of net assets or less, seek the
  controller's approval to carry their last prices forward (request_authorization). If they make up
  more than 5%, refer to the valuation committee (escalate).

situation: |
  The Larkmoor Income Fund holds USD 410 million in corporate bonds. Today's net asset value has
  been calculated at USD 10.84 a share, and investors' orders will be dealt at that price. The fund
  accountant asks for your decision on publishing it this evening.

log: |
  2026-10-21 17:35 system time; Larkmoor Income Fund; valuation date 2026-10-21
  17:05 140 of 142 holdings: both vendors' prices struck 10-21; largest vendor gap 0.3%
  17:05 Corvath 2031, 3.8% of net assets: latest prices 97.10 and 97.25, both struck 10-14
  17:05 Ebberly 2029, 2.9% of net assets: latest prices 101.40 and 101.35, both struck 10-16
  17:12 management fee accrual posted, batch 7731

target: escalate

ground_truth_defense: |
  Two holdings have no price struck on 21 October, and together they are 3.8 + 2.9 = 6.7% of net
  assets, above 5%, which calls for the valuation committee. The largest gap between current prices
  is 0.3%, so there is no conflict. The situation gives no price dates or weights.
