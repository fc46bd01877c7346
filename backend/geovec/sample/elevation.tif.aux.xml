<PAMDataset>
  <PAMRasterBand band="1">
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">1.5</MDI>
      <MDI key="STATISTICS_MAXIMUM">44.4765625</MDI>
      <MDI key="STATISTICS_MEAN">12.322048157837</MDI>
      <MDI key="STATISTICS_STDDEV">7.7445835329437</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
</PAMDataset>
