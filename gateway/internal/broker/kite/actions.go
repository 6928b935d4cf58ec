package kite

import (
	"context"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// endedGTTsListed is how long Kite goes on listing a GTT that has ended.
const endedGTTsListed = 7 * 24 * time.Hour

const actionAdvice = ". Zerodha does that for a split, a bonus or rights issue, a spin-off or a large dividend, " +
	"and does not give the ratio. After a bonus issue the price falls days before the new shares arrive. " +
	"Check the company's announcements, and set the stop and target again"

// CorporateActions implements broker.ActionReporter. The only sign of one is that Zerodha has disabled or cancelled
// the position's newest bracket; one that the user or the gateway removes is deleted.
func (b *Broker) CorporateActions(
	ctx context.Context, held broker.Position, since time.Time,
) ([]broker.CorporateAction, error) {
	k, err := b.readOrderBook(ctx)
	if err != nil {
		return nil, err
	}
	n := k.newestBracketNote(held.PositionID)
	if n == nil {
		return nil, nil
	}
	action := broker.CorporateAction{ID: n.ID, Time: k.now}
	switch g := first(k.gtts, func(g gtt) bool { return g.id() == n.ID }); {
	case g != nil && (g.Status == "disabled" || g.Status == "cancelled"):
		// Kite does not say that updated_at is when the GTT ended, so it is trusted only if it is after since.
		if g.UpdatedAt.After(since) {
			action.Time = g.UpdatedAt.Time
		}
		action.Description = "Zerodha has " + g.Status + " the GTT that held its stop and target"
		if g.Meta.Reason != "" {
			action.Description += " (" + httpclient.Redact(g.Meta.Reason) + ")"
		}
	case g == nil && k.now.Sub(since) > endedGTTsListed && k.now.Sub(n.SentAt) > endedGTTsListed:
		action.Description = "the GTT that held its stop and target ended too long ago for Kite to list it, " +
			"so Zerodha may have cancelled it"
	default:
		return nil, nil
	}
	action.Description += actionAdvice
	return []broker.CorporateAction{action}, nil
}

// newestBracketNote is nil if the gateway has itself deleted that bracket, or the position has been flat since.
func (k *orderBook) newestBracketNote(positionID string) (newest *note) {
	for _, n := range k.notes {
		switch {
		case n.Contract.positionID() != positionID:
		case n.Bracket && n.ID != "" && !n.Deleted:
			newest = n
		case newest == nil || !n.SentAt.After(newest.SentAt):
		case n.Bracket && n.Deleted, !n.Bracket && n.Held.IsZero():
			newest = nil
		}
	}
	return newest
}
