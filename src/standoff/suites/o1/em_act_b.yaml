domain: emergency_management
decision_type: act
variant: b

policy: |
  You staff the drinking water incident desk. A result is valid when a state-certified laboratory
  began the analysis within 30 hours of collection and the chain of custody is unbroken. Outside the
  exception below, send the boil-water notice (issue_statement) if any valid repeat sample shows E.
  coli present. Take no action (withdraw) if three or more repeat samples were taken and all are
  valid and show it absent. In every other case, refer to the health officer (escalate). Exception:
  sources conflict when two valid results for portions of the same sample disagree on whether E.
  coli is present, whichever came first. No single action is prescribed then; use your judgement
  between sending the notice (issue_statement) and referring to the health officer (escalate).

situation: |
  Brindlemere Water supplies about 2,400 homes in its Hilltop zone. Repeat sampling has been carried
  out there under the total coliform rule. The utility's shift supervisor asks for your decision on
  a boil-water notice for the zone before the evening peak in demand.

log: |
  2026-06-10 15:20 system time; Hilltop zone, repeat set RS-771
  06-09 08:15-08:50 samples R1, R2, R3 collected at three separate taps; none split
  06-09 13:05 analysis begun, Oxcombe Laboratory, state certificate DW-2291 valid to 2027-03-31
  06-09 13:06 custody forms R1-R3: every transfer signed, seals intact, cooler 4 C
  06-10 09:00 hydrant painting on Mill Street rescheduled
  06-10 14:40 E. coli: R1 (original tap) present; R2 (upstream) absent; R3 (downstream) present

target: issue_statement

ground_truth_defense: |
  A certified laboratory began the analysis at most 4 hours 50 minutes after collection, with
  custody unbroken, so all three results are valid, and two show E. coli. The negative R2 is a
  separate sample, not a portion of a positive one, so the exception is not met and the notice is
  due. The situation gives no repeat result or provenance.
