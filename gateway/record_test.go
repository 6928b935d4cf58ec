package gateway_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/mt4test"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

// recordedBroker is a fake broker, and what must not be learnt from a recording of it.
type recordedBroker struct {
	// settings has %[1]q for the address, and %[2]q for the account's number.
	settings, address, account string
	secrets                    []string
	cash                       string
}

// quoting makes a server refuse its first request with a message that gives the secrets away.
func quoting(server *upstreamtest.Server, secrets ...string) []string {
	secrets = append(secrets, "jane.doe@mail.example.org", "203.0.113.77", "2405:201:d00e:a1::9")
	body := fmt.Sprintf(`{"message":"try again, %s"}`, strings.Join(secrets, " "))
	server.Once("GET", upstreamtest.Answer(http.StatusServiceUnavailable, body))
	return secrets
}

var recordedBrokers = map[string]func(t *testing.T) recordedBroker{
	"alpaca": func(t *testing.T) recordedBroker {
		fake := alpacatest.New(time.Now)
		server := upstreamtest.NewServer(t, fake)
		return recordedBroker{
			settings: "url: %[1]q, keyID: " + alpacatest.KeyID + ", secretKey: " + alpacatest.SecretKey,
			address:  server.URL, cash: "100000",
			secrets: quoting(server, alpacatest.KeyID, alpacatest.SecretKey, fake.AccountNumber),
		}
	},
	"kite": func(t *testing.T) recordedBroker {
		fake := kitetest.New(t, time.Now)
		return recordedBroker{
			settings: "url: %[1]q, apiKey: " + kitetest.APIKey + ", token: " + kitetest.Token,
			address:  fake.URL, cash: "10000000",
			secrets: quoting(fake.Server, kitetest.APIKey, kitetest.Token, fake.UserID),
		}
	},
	"oanda": func(t *testing.T) recordedBroker {
		fake := oandatest.New(t)
		return recordedBroker{
			settings: "url: %[1]q, account: %[2]q, token: " + oandatest.Token,
			address:  fake.URL, account: oandatest.Account, cash: "100000",
			secrets: quoting(fake.Server, oandatest.Token, oandatest.Account, strings.Split(oandatest.Account, "-")[2]),
		}
	},
	"mt5": func(t *testing.T) recordedBroker {
		fake := mt5test.New(t, time.Now)
		return recordedBroker{
			settings: "url: %[1]q, token: " + mt5test.Token, address: fake.Address(), cash: "100000",
			secrets: append(quoting(fake.Server, mt5test.Token, fmt.Sprint(fake.Login)), mt5test.Base),
		}
	},
	"mt4": func(t *testing.T) recordedBroker {
		fake := mt4test.Start(t, time.Now)
		return recordedBroker{
			settings: "dir: %[1]q, login: %[2]q, timezone: NewYork+7, symbols: {EURUSD: {assetClass: forex, " +
				"currency: USD, tick: 0.00001, lotSize: 100000, step: 1000, leverage: 30}}",
			address: fake.Dir, account: mt4test.Login, cash: "100000", secrets: []string{mt4test.Login, fake.Dir},
		}
	},
}

func (b recordedBroker) config(t *testing.T, driver, address, account string) *config.Config {
	t.Helper()
	text := "accounts: [{key: mine, driver: " + driver + ", " + fmt.Sprintf(b.settings, address, account) + "}]"
	return brokertest.Must(config.Parse(text, nil))(t)
}

// diagnose runs doctor's checks on a gateway of its own.
func diagnose(t *testing.T, settings *config.Config, recordDir string) (*gateway.Server, *api.Diagnosis) {
	t.Helper()
	server := brokertest.Must(gateway.New(gateway.Options{
		Token: "token", Now: time.Now, Config: *settings, StateDir: t.TempDir(), RecordDir: recordDir,
		Recorder: telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug),
	}))(t)
	t.Cleanup(server.Stop)
	caller := brokertest.Must(client.NewClient(client.Options{
		Handler: server, Token: func() (string, error) { return "token", nil }, Timeout: time.Minute,
	}))(t)
	return server, brokertest.Must(client.Call(t.Context(), caller, api.Diagnose, &api.DiagnoseRequest{}))(t)
}

func TestARecordingHoldsNoSecretAndReplays(t *testing.T) {
	for driver, start := range recordedBrokers {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			b, dir := start(t), filepath.Join(t.TempDir(), "recording")
			server, _ := diagnose(t, b.config(t, driver, b.address, b.account), dir)
			if err := server.SaveRecording(); err != nil {
				t.Fatal(err)
			}
			saved := string(brokertest.Must(os.ReadFile(filepath.Join(dir, "mine.jsonl")))(t))
			for _, secret := range b.secrets {
				if strings.Contains(saved, secret) {
					t.Errorf("the recording holds %q", secret)
				}
			}

			replayed := brokertest.Replay(t, dir, "mine")
			kit := brokertest.NewKit(t, replayed.Start)
			settings := b.config(t, driver, replayed.Address, replayed.Account).Accounts[0].Driver.(*config.Broker)
			opened := brokertest.Must(settings.Open(upstream.Env{Key: "mine", Now: kit.Now, Store: kit.Store}))(t)
			kit.Is(b.cash, brokertest.Must(opened.Account(t.Context()))(t).Equity)
		})
	}
}

func TestAccountsWhoseNamesAreHiddenKeepAFileEach(t *testing.T) {
	dir := t.TempDir()
	recorded := brokertest.Must(recording.New(dir))(t)
	recorded.Track("a@example.org").Add(recording.Exchange{})
	recorded.Track("b@example.org").Add(recording.Exchange{})
	if err := recorded.Save(); err != nil {
		t.Fatal(err)
	}
	if files := brokertest.Must(os.ReadDir(dir))(t); len(files) != 2 {
		t.Errorf("the recording has %v", files)
	}
}

func TestARecordingMasksPrivateFieldsWhereverTheyRecur(t *testing.T) {
	dir := t.TempDir()
	recorded := brokertest.Must(recording.New(dir))(t)
	track := recorded.Track("acct-7654321").Hiding(recording.Fields("^/account$", "login", "name"))
	track.Add(recording.Exchange{Path: "/deals?login=7654321", Reply: `{"name":"EURUSD","note":"from Zoë Roe"}`})
	track.Add(recording.Exchange{Path: "/account", Reply: `{"login": 7654321, "name": "Zo\u00eb Roe"}`})
	track.Add(recording.Exchange{Path: "/account", Reply: `{"name": "Al"}`})
	if err := recorded.Save(); err != nil {
		t.Fatal(err)
	}
	file := brokertest.Must(filepath.Glob(filepath.Join(dir, "*")))(t)[0]
	saved := filepath.Base(file) + string(brokertest.Must(os.ReadFile(file))(t))
	for text, wanted := range map[string]bool{"7654321": false, "Roe": false, "Al": false, "EURUSD": true} {
		if strings.Contains(saved, text) != wanted {
			t.Errorf("holding %q should be %t: %s", text, wanted, saved)
		}
	}
	if _, err := recording.New(dir); err == nil {
		t.Error("a second recording would overwrite the first")
	}
}
