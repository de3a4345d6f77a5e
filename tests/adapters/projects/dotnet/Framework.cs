// A small test framework for VSTest. As in NUnit, a row's argument is part of its full name.
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

namespace Shop;

public class FactAttribute : Attribute
{
    public string Skip { get; set; }
    public int[] Rows { get; set; }
}

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Framework : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://shop";

    record Found(TestCase Case, Type Class, MethodInfo Method, object[] Arguments, string Skip);

    static IEnumerable<Found> Find(IEnumerable<string> sources) =>
        from source in sources
        from type in Assembly.LoadFrom(source).GetExportedTypes()
        from method in type.GetMethods()
        let fact = method.GetCustomAttribute<FactAttribute>()
        where fact != null
        from arguments in fact.Rows?.Select(row => new object[] { row }) ?? [[]]
        let name = $"{type.FullName}.{method.Name}" + (arguments.Length > 0 ? $"({arguments[0]})" : "")
        orderby name
        select new Found(new TestCase(name, new Uri(Address), source), type, method, arguments, fact.Skip);

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink)
    {
        foreach (var test in Find(sources)) sink.SendTestCase(test.Case);
    }

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        var filter = context.GetTestCaseFilter(["FullyQualifiedName"], _ => TestCaseProperties.FullyQualifiedName);
        foreach (var test in Find(sources))
        {
            if (filter?.MatchTestCase(test.Case, _ => test.Case.FullyQualifiedName) ?? true) Run(test, handle);
        }
        if (Environment.GetEnvironmentVariable("FRAMEWORK_ERROR") is string error) handle.SendMessage(TestMessageLevel.Error, error);
    }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle)
    {
        var wanted = tests.Select(test => test.Id).ToHashSet();
        foreach (var test in Find(tests.Select(test => test.Source).Distinct()))
        {
            if (wanted.Contains(test.Case.Id)) Run(test, handle);
        }
    }

    public void Cancel() { }

    static void Run(Found test, IFrameworkHandle handle)
    {
        var result = new TestResult(test.Case) { Outcome = TestOutcome.Skipped, ErrorMessage = test.Skip };
        handle.RecordStart(test.Case);
        if (test.Skip == null)
        {
            File.AppendAllText(Environment.GetEnvironmentVariable("WITNESS"), test.Case.FullyQualifiedName + "\n");
            try
            {
                test.Method.Invoke(Activator.CreateInstance(test.Class), test.Arguments);
                result.Outcome = TestOutcome.Passed;
            }
            catch (TargetInvocationException thrown)
            {
                result.Outcome = TestOutcome.Failed;
                result.ErrorMessage = thrown.InnerException.Message;
                result.ErrorStackTrace = thrown.InnerException.StackTrace;
            }
        }
        handle.RecordResult(result);
    }
}
