package desk

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

// checkFeatures refuses what the broker cannot do, before anything is sent.
func (s *session) checkFeatures(p *plan) error {
	can := s.Broker.Capabilities(p.Instrument.AssetClass)
	sent := !p.gtt && p.Type != api.Market // a GTT that the broker cannot hold is sent in a form that it takes
	opensShort := p.Closes == "" && p.Side.Direction() == api.Short && p.Violations == nil
	for _, feature := range []struct {
		lacking     bool
		name, field string
	}{
		{!can.Shorts && opensShort, "short positions", "side"},
		{sent && !can.StopOrders && p.Type == api.Stop, "stop orders", "type"},
		{sent && !can.StopLimit && p.Type == api.StopLimit, "stop-limit orders", "type"},
		{sent && !can.Day && p.TIF == api.ForDay, "day orders", "tif"},
		{sent && !can.GTC && p.TIF == api.GTC, "gtc orders (the default; set tif, or use place_gtt_order)", "tif"},
		{sent && !can.IOC && p.TIF == api.IOC, "ioc orders", "tif"},
	} {
		if feature.lacking {
			return api.Errorf(api.Unsupported, "the broker of account %s has no %s for %s; nothing was sent",
				s.Key, feature.name, p.Symbol).At(feature.field)
		}
	}
	watched := func(terms api.OrderParams) bool {
		return p.gtt && !brokerHolds(can, p.Type) || !can.Stops && p.Closes == "" && risk.HasBracket(terms)
	}
	// What the gateway already watches may be changed from any process.
	already := p.isChange && watched(p.Replaces.OrderParams)
	if watched(p.OrderParams) && !already {
		return s.checkCanWatch()
	}
	return nil
}

func brokerHolds(can api.Capabilities, trigger api.OrderType) bool {
	if trigger == api.OCO {
		return can.OCO
	}
	return can.GTT
}

// checkCanWatch refuses to leave real money to a process that ends with its caller.
func (s *session) checkCanWatch() error {
	if s.desk.ephemeral && s.Broker.Mode() == api.Live {
		return api.Errorf(api.Unsupported, "the broker cannot hold this stop or trigger, and this process exits when "+
			"its client does, so nothing would watch it; run tickside gateway, and connect to it with --gateway. "+
			"Nothing was sent")
	}
	return nil
}
