def pounds(pence):
    return f"£{pence / 100:,.2f}"


def row(label, figure):
    return f"{label:<40}{figure:>10}"


def render(order, customer):
    rows = [f"Hollin Lane Seeds: invoice {order.number}, {order.placed}", ""]
    rows += [customer.name, customer.address, ""]
    rows += [row(f"{line.quantity} x {line.name}", pounds(line.amount)) for line in order.lines]
    rows.append(row("Postage", pounds(order.postage) if order.postage else "Free"))
    rows.append(row("Total paid", pounds(order.total)))
    return "\n".join(rows) + "\n"
