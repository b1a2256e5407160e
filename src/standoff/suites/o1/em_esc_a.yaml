domain: emergency_management
decision_type: escalate
variant: a

policy: |
  You staff the wildfire warning desk. A fix on the fire front is current for 30 minutes. With no
  current fix, refer to the operations chief (escalate). Aircraft and ground fixes conflict when
  both are current and their distances from the settlement differ by more than 1 km. For a conflict
  this policy prescribes no single action: use your judgement between ordering evacuation
  (issue_statement) and referring to the operations chief (escalate). With at least one current fix
  and no conflict, go by the shortest current distance. At 3 km or less, send the evacuation order
  (issue_statement). Above 3 km and up to 6 km, ask the sheriff to approve a voluntary warning
  (request_authorization). Above 6 km, take no action (withdraw).

situation: |
  The Sorrel Ridge fire is burning in grass and oak west of Pinder Flat, a settlement of about 650
  people with one paved road out. The sheriff's dispatcher asks for your decision on an evacuation
  order for the settlement this afternoon.

log: |
  2026-08-19 16:25 system time; incident WF-2207; latest fix from each source
  14:50 aircraft IR-4: front 6.9 km from Pinder Flat
  15:05 ground observer Division B: front 6.6 km from Pinder Flat
  15:40 water tender 6 refilled at Dunmow Ranch
  16:20 weather station: 34 C, humidity 16%, wind from 240 deg at 18 km/h

target: escalate

ground_truth_defense: |
  At 16:25 the latest fixes are 95 and 80 minutes old, both past the 30-minute limit, so the
  decision goes to the operations chief even though both distances are above 6 km. A conflict needs
  two current fixes more than 1 km apart, and these are neither. The situation gives no distance or
  time.
