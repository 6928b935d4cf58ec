package alpaca_test

import (
	"net/http"
	"testing"

	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (w *fixture) omitPositionsOnce() {
	w.Once("GET /v2/positions", upstreamtest.Answer(http.StatusOK, "[]"))
	w.Is("0", len(w.Positions()))
}

func TestAHeldStopSurvivesAnEmptyListOfPositions(t *testing.T) {
	w := inParallel(t)
	brokertest.Must(w.order(`"symbol":"BTC/USD","side":"buy","quantity":0.1,"stopLoss":55000`))(w)
	w.omitPositionsOnce()
	w.Is("55000 true", w.Positions()[0].StopLoss, w.Positions()[0].Protected)
	w.move("BTC/USD", "50000")
	w.Is("0", len(w.Positions()))
}

func TestABracketSurvivesAnEmptyListOfPositions(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190,"takeProfit":220`)
	writes := w.writes()
	w.omitPositionsOnce()
	held := w.Positions()[0]
	w.Is("190 220 true 0", held.StopLoss, held.TakeProfit, held.Protected, w.writes()-writes)
	w.Is("0", len(brokertest.Must(ask(w, w.Desk.GetOrders, `"status":"open"`))(w).Orders))
}
