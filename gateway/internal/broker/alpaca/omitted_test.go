package alpaca_test

import (
	"net/http"
	"testing"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (w *world) omitPositionsOnce() {
	w.Once("GET /v2/positions", upstreamtest.Answer(http.StatusOK, "[]"))
	w.is("0", len(w.positions()))
}

func TestAHeldStopSurvivesAnEmptyListOfPositions(t *testing.T) {
	w := inParallel(t)
	must(w.order(`"symbol":"BTC/USD","side":"buy","quantity":0.1,"stopLoss":55000`))(w)
	w.omitPositionsOnce()
	w.is("55000 true", w.positions()[0].StopLoss, w.positions()[0].Protected)
	w.move("BTC/USD", "50000")
	w.is("0", len(w.positions()))
}

func TestABracketSurvivesAnEmptyListOfPositions(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190,"takeProfit":220`)
	writes := w.writes()
	w.omitPositionsOnce()
	held := w.positions()[0]
	w.is("190 220 true 0", held.StopLoss, held.TakeProfit, held.Protected, w.writes()-writes)
	w.is("0", len(must(ask(w, w.desk.GetOrders, `"status":"open"`))(w).Orders))
}
