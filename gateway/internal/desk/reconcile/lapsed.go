package reconcile

import "slices"

// CancelLapsedOrders cancels those of the desk's orders that the driver says must not stay.
func (a *Account) CancelLapsedOrders() error {
	for _, order := range a.Snapshot.Working {
		if order.MustCancel == "" {
			continue
		}
		for _, o := range slices.Clone(a.Orders) {
			if o.External || !o.Matches(order) {
				continue
			}
			if err := a.CancelOwn(o, order.MustCancel); err != nil {
				return err
			}
		}
	}
	return nil
}
