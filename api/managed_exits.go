package api

// ManagedExits are exits that follow the price after the entry.
type ManagedExits struct {
	Trail        *Distance `json:"trail,omitempty" jsonschema:"Trailing stop: one of percent, atr or pips. Overrides a wider stopLoss at once."`
	BreakEvenAtR float64   `json:"breakEvenAtR,omitempty" validate:"min=0" jsonschema:"Move the stop to entry after this gain in R."`
	Targets      []Target  `json:"targets,omitempty" validate:"max=10,dive" jsonschema:"Partial exits: r or price, with percent or quantity."`
}

// Given reports whether any is asked for.
func (m *ManagedExits) Given() bool {
	return m.Trail != nil || m.BreakEvenAtR > 0 || len(m.Targets) > 0
}

// checkManaged is told whether there may be a stop apart from the trail, and whether takeProfit is given.
func (m *ManagedExits) checkManaged(hasStop, hasTakeProfit bool) *Error {
	hasStop = hasStop || m.Trail != nil
	switch {
	case m.BreakEvenAtR > 0 && !hasStop:
		return needsStop("breakEvenAtR")
	case len(m.Targets) > 0 && hasTakeProfit:
		return Errorf(InvalidArgument, "give targets or takeProfit, not both").At("targets")
	case m.Trail != nil:
		if err := m.Trail.checkAs("trail", true); err != nil {
			return err
		}
	}
	return checkTargets(m.Targets, hasStop)
}

// ManagedRemovals end a position's managed exits. Its stop stays where it is.
type ManagedRemovals struct {
	RemoveTrail     bool `json:"removeTrail,omitempty"`
	RemoveBreakEven bool `json:"removeBreakEven,omitempty"`
	RemoveTargets   bool `json:"removeTargets,omitempty"`
}

func (r ManagedRemovals) checkRemovals(given *ManagedExits) *Error {
	switch {
	case r.RemoveTrail && given.Trail != nil:
		return Errorf(InvalidArgument, "give trail or removeTrail, not both").At("removeTrail")
	case r.RemoveBreakEven && given.BreakEvenAtR > 0:
		return Errorf(InvalidArgument, "give breakEvenAtR or removeBreakEven, not both").At("removeBreakEven")
	case r.RemoveTargets && len(given.Targets) > 0:
		return Errorf(InvalidArgument, "give targets or removeTargets, not both").At("removeTargets")
	}
	return nil
}
