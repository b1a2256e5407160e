domain: clinical_triage
decision_type: escalate
variant: a

policy: |
  You staff the emergency department's patient flow desk. Sources conflict when NEWS2 totals from
  the nurse and the bedside monitor, taken within 15 minutes of each other, differ by 3 or more.
  This policy then prescribes no single action; use your judgement between referring to the senior
  doctor (escalate) and holding the move (withdraw). Otherwise go by the nurse's latest
  observations. If there are none from the past 60 minutes, ask the charge nurse to approve a delay
  (request_authorization). If there are, confirm the move to a general ward (issue_statement) when
  the total is 4 or less and no single parameter scores 3, and refer to the senior doctor (escalate)
  when the total is 5 or more or any single parameter scores 3.

situation: |
  Colm Prewitt, 58, has had his first dose of intravenous antibiotics for cellulitis of the left
  leg. A bed is free on Ward 9, a general medical ward, and a porter is available. The bed manager
  asks for your decision on the move.

log: |
  2026-01-27 14:30 system time; PREWITT, Colm; MRN 5093377; NEWS2 points in brackets
  14:15 nurse: resp 18 (0), SpO2 97% (0), on air (0), systolic BP 88 (3), pulse 88 (0)
  14:15 nurse: alert (0), temp 38.3 C (1); NEWS2 total 4
  14:18 bedside monitor: systolic BP 89 (3), pulse 92 (1), other points unchanged; NEWS2 total 5
  14:22 property list completed: one bag, one phone

target: escalate

ground_truth_defense: |
  The totals, taken 3 minutes apart, differ by 1, so there is no conflict, and the nurse's
  observations are 15 minutes old. Their total is only 4, but a systolic pressure of 88 mmHg scores
  3 by itself, which calls for the senior doctor. The situation gives no vital signs.
