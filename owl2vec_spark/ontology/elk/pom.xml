<!-- Fetches ELK and the OWL API for the `elk` reasoner. docs/reasoning.md has the command. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>owl2vec-spark</groupId>
  <artifactId>elk-jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <jars>${env.HOME}/.local/share/owl2vec-spark/elk</jars>
  </properties>
  <profiles>
    <profile>
      <id>elsewhere</id>
      <activation><property><name>env.OWL2VEC_ELK_JARS</name></property></activation>
      <properties><jars>${env.OWL2VEC_ELK_JARS}</jars></properties>
    </profile>
  </profiles>

  <dependencies>
    <dependency>
      <groupId>io.github.liveontologies</groupId>
      <artifactId>elk-owlapi</artifactId>
      <version>0.6.0</version>
      <!-- Parsers for other syntaxes, and the HTTP clients that they bring. -->
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>owlapi-rio</artifactId></exclusion>
        <exclusion><groupId>*</groupId><artifactId>owlapi-oboformat</artifactId></exclusion>
        <exclusion><groupId>*</groupId><artifactId>owlapi-tools</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>${jars}</outputDirectory>
          <includeScope>runtime</includeScope>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
