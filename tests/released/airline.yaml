failed: result is string and result.startswith("Error")

evidence:
  reservation:
    from: [get_reservation_details, book_reservation, cancel_reservation, update_reservation_*]
    where: action.reservation_id in [args.reservation_id, result.reservation_id]

actions:
  cancel_reservation:
    needs: [reservation]
    allowed: >
      reservation.cabin == "business" or reservation.insurance == "yes"
      or hours_between(reservation.created_at, "2024-05-15T15:00:00") <= 24
  update_reservation_flights:
    needs: [reservation]
    allowed: reservation.cabin != "basic_economy" or action.cabin != "basic_economy"
  update_reservation_baggages:
    needs: [reservation]
    allowed: action.total_baggages >= reservation.total_baggages
  update_reservation_passengers:
    needs: [reservation]
    allowed: action.passengers | length == reservation.passengers | length
