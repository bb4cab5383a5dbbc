// Package controllertest gives an operator's unit tests a fake cluster and a real broker.
package controllertest

import (
	"context"
	"reflect"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/fieldwarden/fieldwarden/clients/go/controller"
	"github.com/fieldwarden/fieldwarden/clients/go/fieldwardentest"
)

// Cluster is controller-runtime's fake client, with what a [controller.Reconciler] needs of a real one: it knows which kinds
// are namespaced, gives each object a uid, and can list autoscalers. It neither validates nor fills in defaults.
type Cluster struct {
	client.Client
	// Warden is the Reconciler for the operator under test.
	Warden *controller.Reconciler
	Broker *fieldwardentest.Broker
}

// Start makes an empty cluster with the kinds of scheme, and runs a broker as [fieldwardentest.Start] does with flags.
// Custom kinds are namespaced, and a type with a Status field has the status subresource.
func Start(t testing.TB, scheme *runtime.Scheme, controllerName string, flags ...string) *Cluster {
	t.Helper()
	for _, add := range []func(*runtime.Scheme) error{autoscalingv2.AddToScheme, corev1.AddToScheme} {
		if err := add(scheme); err != nil {
			t.Fatal(err)
		}
	}
	withUID := func(ctx context.Context, inner client.WithWatch, object client.Object, options ...client.CreateOption) error {
		object.SetUID(uuid.NewUUID())
		return inner.Create(ctx, object, options...)
	}
	builder := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(scheme))
	builder.WithInterceptorFuncs(interceptor.Funcs{Create: withUID}).WithStatusSubresource(withStatus(scheme)...)
	cluster := &Cluster{Client: builder.Build(), Broker: fieldwardentest.Start(t, flags...)}
	cluster.Warden = controller.New(cluster, cluster.Broker.Client(t), controllerName)
	// A broker on a Postgres keeps what earlier tests have stored.
	cluster.Warden.Scope = string(uuid.NewUUID())
	return cluster
}

func withStatus(scheme *runtime.Scheme) []client.Object {
	var objects []client.Object
	for _, kind := range scheme.AllKnownTypes() {
		object, isObject := reflect.New(kind).Interface().(client.Object)
		if _, hasStatus := kind.FieldByName("Status"); isObject && hasStatus {
			objects = append(objects, object)
		}
	}
	return objects
}

// GetClient is for [controller.New].
func (c *Cluster) GetClient() client.Client { return c.Client }

// GetAPIReader is for [controller.New].
func (c *Cluster) GetAPIReader() client.Reader { return c.Client }
