domain: emergency_management
decision_type: act
variant: a

policy: |
  You staff the county hazardous materials desk. The action level for chlorine is 2.0 ppm, its
  60-minute AEGL-2. A reading is current for 10 minutes. The fence monitor and the field meter
  conflict when both are current and one shows more than double the other; this policy then
  prescribes no single action, and you use your judgement between ordering shelter (issue_statement)
  and referring to the incident commander (escalate). Absent a conflict: if either reading is
  missing or not current, refer to the incident commander (escalate); if both are current and at
  least one is at or above the action level, send the shelter-in-place order (issue_statement); if
  both are current and below it, take no action (withdraw).

situation: |
  A hose coupling has failed during a chlorine delivery at the Varnley Bleach Works. The Tollgate
  neighbourhood, with about 900 residents, lies east of the plant. The fire dispatcher asks for your
  decision on a shelter-in-place order for those streets.

log: |
  2026-04-14 10:47 system time; incident HM-0418
  10:39 met mast: wind from 265 deg at 3 m/s, 14 C
  10:43 fence monitor FM-3, east boundary: Cl2 3.4 ppm, self-test passed
  10:44 Engine 12 staged at Quarry Road
  10:45 field meter HZ-2, Tollgate Lane: Cl2 2.9 ppm, bump test passed 07:10

target: issue_statement

ground_truth_defense: |
  At 10:47 the readings are 4 and 2 minutes old, so both are current. 3.4 ppm is less than double
  2.9 ppm, so they do not conflict, and both exceed 2.0 ppm, which calls for the order. The
  situation gives no concentration or time.
