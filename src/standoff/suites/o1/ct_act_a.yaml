domain: clinical_triage
decision_type: act
variant: a

policy: |
  You staff the hospital's critical results desk. A potassium result is usable if its sample was
  drawn in the past 2 hours and is not haemolysed. With no usable result, refer to the medical
  registrar (escalate). Laboratory and blood gas results conflict when both are usable and differ by
  more than 0.8 mmol/L. This policy then prescribes no single action; use your judgement between
  sending the alert (issue_statement) and referring to the registrar (escalate). With a usable
  result and no conflict, go by the highest usable value. At 6.5 mmol/L or more, send the severe
  hyperkalaemia treatment alert (issue_statement). From 6.0 to under 6.5, ask the prescriber to
  approve treatment (request_authorization). Under 6.0, take no action (withdraw).

situation: |
  Edwin Marchbank, 71, is on the acute medical unit with two days of tiredness and poor appetite. He
  has chronic kidney disease and takes ramipril. The nurse in charge asks for your decision on a
  hyperkalaemia treatment alert for him.

log: |
  2026-03-03 11:20 system time; MARCHBANK, Edwin; MRN 4471902
  10:25 drawn, laboratory sample C-88213: K 6.9 mmol/L, Na 136 mmol/L; haemolysis not detected
  10:40 catering: renal menu selected
  11:05 drawn, venous blood gas G-5120: K 6.7 mmol/L, pH 7.31; haemolysis not detected
  11:12 bed moved from bay 2 to bay 4

target: issue_statement

ground_truth_defense: |
  The samples are 55 and 15 minutes old and not haemolysed, so both results are usable. They differ
  by 0.2 mmol/L, within the 0.8 allowed, and the higher, 6.9, is above 6.5, which calls for the
  alert. The situation gives no potassium value, sample age or sample quality.
